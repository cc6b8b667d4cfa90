# `Rscript peers.R DIRECTORY`: writes public tables from R packages as DIRECTORY/NAME.csv, with each row's fold and label
# last, and prints the results of the R peers as JSON.
directory <- commandArgs(TRUE)[1]

load_data <- function(name, package) get(data(list = name, package = package))

# Folds are dealt in row order within each class. A table is thinned evenly to `max_row_count`.
create_table <- function(X, y, max_row_count = Inf) {
  rows <- unique(round(seq(1, length(y), length.out = min(length(y), max_row_count))))
  y <- factor(y[rows])
  list(X = unname(data.matrix(X))[rows, ], y = y, fold = ave(seq_along(y), y, FUN = function(i) (seq_along(i) - 1) %% 5))
}

read_frame <- function(name, package, label, excluded = NULL, ...) {
  frame <- load_data(name, package)
  create_table(frame[setdiff(names(frame), c(label, excluded))], frame[[label]], ...)
}

crabs <- load_data("crabs", "MASS")
khan <- load_data("khan2001", "sda")
singh <- load_data("singh2002", "sda")
is_tumor <- khan$y != "non-SRBCT"
tables <- list(
  iris = read_frame("iris", "datasets", "Species"),
  crabs = create_table(crabs[4:8], paste(crabs$sp, crabs$sex)),
  pima = read_frame("Pima.te", "MASS", "type"),
  diabetes = read_frame("diabetes", "rrcov", "group"),
  olitos = read_frame("olitos", "rrcov", "grp"),
  fruit = read_frame("fruit", "rrcov", "cultivar", max_row_count = 300),
  glass = read_frame("Glass", "mlbench", "Type"),
  ionosphere = read_frame("Ionosphere", "mlbench", "Class"),
  sonar = read_frame("Sonar", "mlbench", "Class"),
  vehicle = read_frame("Vehicle", "mlbench", "Class"),
  vowel = read_frame("Vowel", "mlbench", "Class", "V1"),
  zoo = read_frame("Zoo", "mlbench", "type"),
  satellite = read_frame("Satellite", "mlbench", "classes", max_row_count = 1200),
  soybean = read_frame("Soybean", "mlbench", "Class"),
  khan = create_table(khan$x[is_tumor, ], khan$y[is_tumor]),
  singh = create_table(singh$x, singh$y)
)
for (name in names(tables)) {
  with(tables[[name]], write.table(
    cbind(X, fold, as.integer(y) - 1), file.path(directory, paste0(name, ".csv")),
    sep = ",", na = "NaN", row.names = FALSE, col.names = FALSE
  ))
}

# `classify(X, y, new_rows)` returns posteriors in the order of the levels.
evaluate_folds <- function(table, classify) {
  posteriors <- matrix(0, length(table$y), nlevels(table$y))
  seconds <- system.time(for (fold in 0:4) {
    is_held_out <- table$fold == fold
    posteriors[is_held_out, ] <- classify(table$X[!is_held_out, ], table$y[!is_held_out], table$X[is_held_out, ])
  })[["elapsed"]]
  list(
    accuracy = mean(max.col(posteriors, "first") == as.integer(table$y)),
    logLoss = -mean(log(pmax(posteriors[cbind(seq_along(table$y), as.integer(table$y))], 1e-15))),
    ms = 1000 * seconds / 5
  )
}

# The largest threshold with the least cross-validated error.
classify_by_pamr <- function(X, y, new_rows) {
  training <- list(x = t(X), y = y)
  fit <- pamr::pamr.train(training)
  errors <- pamr::pamr.cv(fit, training)$error
  pamr::pamr.predict(fit, t(new_rows), max(fit$threshold[errors == min(errors)]), type = "posterior")
}

# The columns that are not null by their local false discovery rate.
classify_by_sda <- function(X, y, new_rows) {
  ranking <- sda::sda.ranking(X, y, verbose = FALSE)
  columns <- ranking[seq_len(max(2, sum(ranking[, "lfdr"] < 0.8))), "idx"]
  predict(sda::sda(X[, columns], y, verbose = FALSE), new_rows[, columns], verbose = FALSE)$posterior
}

time_robust_fit <- function(table, fit) {
  min(replicate(3, system.time(for (i in 1:5) fit(table$X, table$y, method = "t"))[["elapsed"]])) * 1000 / 5
}

set.seed(1)
noise_labels <- rep(1:5, 10000)
tables$noise <- create_table(matrix(rt(50000 * 32, 5), ncol = 32) + noise_labels, noise_labels)
with(tables$noise, write.table(cbind(X, fold, as.integer(y) - 1), file.path(directory, "noise.csv"), sep = ",", row.names = FALSE, col.names = FALSE))

# The peers print their progress.
sink(nullfile())
result <- list(
  tableNames = setdiff(names(tables), "noise"),
  versions = paste(c("MASS", "pamr", "sda"), sapply(c("MASS", "pamr", "sda"), function(name) format(packageVersion(name)))),
  select = lapply(tables[c("khan", "singh")], function(table) {
    list(pamr = evaluate_folds(table, classify_by_pamr), sda = evaluate_folds(table, classify_by_sda))
  }),
  robust = list(
    crabs = lapply(list(lda = MASS::lda, qda = MASS::qda), time_robust_fit, table = tables$crabs),
    vehicle = lapply(list(lda = MASS::lda, qda = MASS::qda), time_robust_fit, table = tables$vehicle),
    noise = lapply(list(lda = MASS::lda, qda = MASS::qda), function(fit) {
      1000 * system.time(fit(tables$noise$X, tables$noise$y, method = "t"))[["elapsed"]]
    })
  )
)
sink()
cat(jsonlite::toJSON(result, auto_unbox = TRUE, digits = NA))
