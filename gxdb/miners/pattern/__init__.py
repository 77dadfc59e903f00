"""Pattern miners: steps that find itemsets, rules and biclusters."""
