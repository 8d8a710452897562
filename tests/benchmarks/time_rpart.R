# Prints [seconds, training score] of rpart, given a depth, a criterion and a CSV file.
library(rpart)
arguments <- commandArgs(TRUE)
table <- read.csv(arguments[3], na.strings = "", stringsAsFactors = TRUE)
control <- rpart.control(
  minsplit = 2, minbucket = 1, cp = 0, xval = 0, maxcompete = 0, maxsurrogate = 0,
  maxdepth = as.integer(arguments[1])
)
times <- c()
while (sum(times) < 2 && length(times) < 100) {
  start <- Sys.time()
  fit <- rpart(y ~ ., table, parms = list(split = arguments[2]), control = control)
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
score <- if (is.factor(table$y)) {
  mean(predict(fit, table, type = "class") == table$y)
} else {
  1 - sum((predict(fit, table) - table$y)^2) / sum((table$y - mean(table$y))^2)
}
cat(sprintf("[%.6f, %.6f]", min(times), score))
