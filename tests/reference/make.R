# Makes the r_*.csv files beside it from the public data, so that the tests need no R.
#
#   Rscript tests/reference/make.R ../shared/data
#
# Made with R 4.2.2, limma 3.54.1, edgeR 3.40.2, sva 3.46.0, impute 1.72.3, samr 3.0 and multtest 2.54.0, from Debian.
# Each method runs on a whole data set, and an evenly spaced part of its output is kept.
suppressMessages({
  library(limma); library(edgeR); library(sva); library(impute); library(samr); library(multtest)
})
folder <- commandArgs(TRUE)[1]
values <- function(name) as.matrix(read.delim(file.path(folder, name, "expression.tsv.gz"), row.names = 1, check.names = FALSE))
sheet <- function(name) read.delim(file.path(folder, name, "samples.tsv"))
keep <- function(name, table, rows = 120) {
  table <- as.data.frame(table)
  table <- table[unique(round(seq(1, nrow(table), length.out = rows))), , drop = FALSE]
  write.csv(signif(table, 12), file.path("tests/reference", paste0("r_", name, ".csv")), quote = FALSE)
}
moderated <- function(name, x, design, coefficient, ...) {
  fit <- eBayes(lmFit(x, design), ...)
  table <- topTable(fit, coefficient, Inf, sort.by = "none")
  kept <- if (length(coefficient) > 1) data.frame(score = table$F) else data.frame(
    score = table$t, log2_fc = table$logFC, std_error = sqrt(fit$s2.post) * fit$stdev.unscaled[, coefficient]
  )
  keep(name, cbind(kept, p_value = table$P.Value, q_value = table$adj.P.Val, row.names = rownames(x)))
}

golub <- log2(pmin(pmax(values("golub"), 100), 16000))
samples <- sheet("golub")
moderated("limma_plain", golub, model.matrix(~class, samples), 2)
moderated("limma_trend", golub, model.matrix(~class, samples), 2, trend = TRUE)
moderated("limma_covariates", golub, model.matrix(~ class + tissue + source, samples), 2)
moderated("limma_f", golub, model.matrix(~ subtype + tissue, samples), 2:3)
keep("combat", ComBat(log2(values("colon")), rep(c("a", "b", "c"), c(20, 30, 12)))[, c(1, 25, 62)])

beer <- values("beer_lung")
moderated("limma_numeric", beer, model.matrix(~ class + time, sheet("beer_lung")), 2)

# These arrays have missing values. Classes and pairs are made up from the order of the columns.
garber <- values("garber_lung")[, 1:40]
class <- factor(rep(0:1, 20))
moderated("limma_gaps", garber, model.matrix(~class), 2, trend = TRUE)
moderated("limma_paired", garber, model.matrix(~ class + factor(rep(1:20, each = 2))), 2)
keep("quantile", normalizeQuantiles(garber)[, c(1, 17, 40)])
imputed <- impute.knn(garber, k = 10, rowmax = 1, colmax = 1, maxp = nrow(garber))$data
keep("knn_impute", data.frame(which(is.na(garber), arr.ind = TRUE, useNames = FALSE), value = imputed[is.na(garber)]), 300)

keep("tmm", cpm(calcNormFactors(DGEList(values("pasilla"))), log = TRUE))

sam <- function(name, x, case) {
  invisible(capture.output({
    fit <- samr(list(x = x, y = case + 1, logged2 = TRUE), "Two class unpaired", nperms = 1000, random.seed = 1)
    table <- samr.compute.delta.table(fit)
  }))
  keep(paste0("sam_", name), data.frame(score = fit$tt, s0 = fit$s0, pi0 = fit$pi0, row.names = rownames(x)), 40)
  keep(paste0("sam_", name, "_deltas"), data.frame(delta = table[, 1], called = table[, 4], fdr = table[, 5]), 50)
}
colon <- values("colon")
tumour <- as.integer(sheet("colon")$class == "tumor")
sam("logs", log2(colon), tumour)
sam("stages", beer, as.integer(sheet("beer_lung")$class == "stage_III"))

maxt <- function(name, x, case, test, count) {
  invisible(capture.output(table <- mt.maxT(x, case, test, B = count)))
  keep(name, data.frame(p_value = table$rawp, maxt_p = table$adjp, row.names = rownames(table))[c(1:60, seq(61, nrow(x), 40)), ], 200)
}
maxt("maxt", log2(colon), tumour, "t.equalvar", 20000)
maxt("maxt_exhaustive", log2(colon[, 1:12]), tumour[1:12], "t", 0)
