"""What every kind of miner builds on: parameters, the rows that a fit sees, and batches of resamples."""
