# Prints, as JSON, rpart's cp table and nodes for a CSV file whose target is y, in two settings.
library(rpart)
table <- read.csv(commandArgs(TRUE)[1], na.strings = "", stringsAsFactors = TRUE)

describe <- function(fit, row) {
  split <- fit$splits[row, ]
  name <- rownames(fit$splits)[row]
  described <- list(variable = name, improve = split[["improve"]])
  if (abs(split[["ncat"]]) == 1) {
    return(c(described, threshold = split[["index"]], left_if = if (split[["ncat"]] < 0) "<" else ">="))
  }
  levels <- levels(table[[name]])
  sides <- fit$csplit[split[["index"]], seq_along(levels)]
  c(described, list(left = I(levels[sides == 1]), right = I(levels[sides == 3])))
}

record <- function(cp) {
  fit <- rpart(y ~ ., table, cp = cp, xval = 0, maxcompete = 0)
  row <- 1
  nodes <- list()
  for (i in seq_len(nrow(fit$frame))) {
    own <- fit$frame[i, ]
    node <- list(id = as.integer(rownames(own)), n = own$n, dev = own$dev, variable = NA)
    if (own$var != "<leaf>") {
      node$variable <- own$var
      node$primary <- describe(fit, row)
      node$surrogates <- lapply(row + seq_len(own$nsurrogate), describe, fit = fit)
      row <- row + 1 + own$nsurrogate
    }
    nodes[[i]] <- node
  }
  cptable <- setNames(as.data.frame(fit$cptable), c("cp", "nsplit", "rel_error"))
  list(leaves = sum(fit$frame$var == "<leaf>"), cptable = cptable, frame = nodes)
}

answers <- list(tool = paste("rpart", packageVersion("rpart")), default = record(0.01), cp0 = record(0))
cat(jsonlite::toJSON(answers, auto_unbox = TRUE, digits = 13, na = "null", rownames = FALSE))
