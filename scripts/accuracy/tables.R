# Writes datasets from R packages to the directory in the first argument, with the label in the last column.
output_directory <- commandArgs(trailingOnly = TRUE)[1]
write_table <- function(name, X, y) {
  convert_column <- function(column) as.numeric(if (is.factor(column)) levels(column)[column] else column)
  values <- sapply(as.data.frame(X), convert_column)
  path <- file.path(output_directory, paste0(name, ".csv"))
  write.csv(data.frame(values, class = as.integer(factor(y))), path, row.names = FALSE)
}

data(DNA, Ionosphere, Sonar, Zoo, package = "mlbench")
data(mayonnaise, package = "pls")

write_table("dna", DNA[1:180], DNA$Class)
write_table("ionosphere", Ionosphere[1:34], Ionosphere$Class)
write_table("sonar", Sonar[1:60], Sonar$Class)
write_table("zoo", Zoo[1:16], Zoo$type)
write_table("mayonnaise", unclass(mayonnaise$NIR), mayonnaise$oil.type)
