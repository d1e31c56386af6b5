# R's side of the sweep: lists the data frames, chooses each call, and fits it.
suppressMessages({ library(leaps); library(glmnet); library(pls) })

PACKAGES <- c("datasets", "MASS", "ISLR2", "carData", "boot", "survival")
MAX_COLUMNS <- 60
MAX_SEARCH_COLUMNS <- 20
MAX_COMPONENTS <- 5
FOLD_COUNT <- 5

# Save every data frame to `directory` as PACKAGE.NAME.rds, and return those names.
save_frames <- function(directory) {
  saved_names <- character()
  for (package in PACKAGES) for (item in data(package = package)$results[, "Item"]) {
    objects <- new.env()
    # An item is "name" or "name (file)".
    data(list = sub(".*\\((.*)\\)", "\\1", item), package = package, envir = objects)
    name <- sub(" .*", "", item)
    if (!is.data.frame(objects[[name]])) next
    saved_names <- c(saved_names, paste0(package, ".", name))
    saveRDS(objects[[name]], file.path(directory, paste0(tail(saved_names, 1), ".rds")))
  }
  saved_names
}

count_values <- function(column) length(unique(na.omit(column)))
is_categorical <- function(column) is.factor(column) || is.character(column)
quote_name <- function(name) deparse(as.name(name), backtick = TRUE)

# Take predictors in order. Skip one that would exceed `max_columns` or leave under 5% of the rows.
build_formula <- function(frame, response, max_columns, response_text = quote_name(response)) {
  predictors <- character()
  column_count <- 0
  complete_mask <- complete.cases(frame[[response]])
  for (name in setdiff(names(frame), response)) {
    column <- frame[[name]]
    added_count <- if (is_categorical(column)) nlevels(as.factor(column)) - 1 else NCOL(column)
    next_mask <- complete_mask & complete.cases(column)
    if (column_count + added_count > max_columns || mean(next_mask) < 0.05) next
    if (is_categorical(column) && count_values(column[next_mask]) < 2) next
    predictors <- c(predictors, name)
    column_count <- column_count + added_count
    complete_mask <- next_mask
  }
  labels <- if (!length(predictors)) "1"
    else if (length(predictors) == ncol(frame) - 1) "." else vapply(predictors, quote_name, "")
  paste(response_text, "~", paste(labels, collapse = " + "))
}

# The formula and the other arguments of `model` for `frame`.
choose_arguments <- function(frame, model) {
  max_columns <- if (model %in% c("step", "regsubsets")) MAX_SEARCH_COLUMNS else MAX_COLUMNS
  binary <- names(Filter(function(column) count_values(column) == 2 &&
    (is.factor(column) || all(column %in% c(0, 1, NA))), frame))
  if (model == "glm" && length(binary))
    return(list(formula = build_formula(frame, binary[1], max_columns), family = "binomial"))
  numeric <- names(Filter(function(column) is.numeric(column) && count_values(column) > 1, frame))
  response <- c(numeric, names(frame))[1]
  response_text <- sprintf(if (length(numeric)) "%s" else "as.numeric(%s)", quote_name(response))
  formula <- build_formula(frame, response, max_columns, response_text)
  data <- get_model_data(formula, frame)
  fold_count <- min(FOLD_COUNT, nrow(data$x))
  training_count <- nrow(data$x) - ceiling(nrow(data$x) / fold_count)
  family <- if (all(data$y >= 0 & data$y %% 1 == 0)) "poisson"
    else if (all(data$y > 0)) "Gamma" else "gaussian"
  list(formula = formula, family = family, fold_count = fold_count,
       ncomp = min(MAX_COMPONENTS, ncol(data$x), training_count - 1))
}

get_model_data <- function(formula, frame) {
  rows <- model.frame(as.formula(formula), frame)
  list(x = model.matrix(terms(rows), rows)[, -1, drop = FALSE], y = as.vector(model.response(rows)))
}

permute_rows <- function(table, seed) {
  set.seed(seed)
  sample(nrow(table))
}

describe_coefficients <- function(fit) list(names = I(names(coef(fit))), coef = coef(fit))

fit_lm <- function(formula, frame, arguments) {
  fit <- lm(formula, frame)
  c(describe_coefficients(fit), list(
    counts = c(nobs(fit), fit$df.residual), fitted = head(fitted(fit), 20), sigma = sigma(fit),
    standard_errors = sqrt(diag(vcov(fit))), r_squared = summary(fit)$r.squared))
}

fit_glm <- function(formula, frame, arguments) {
  if (!is.null(arguments$shuffle_seed)) frame <- frame[permute_rows(frame, arguments$shuffle_seed), ]
  fit <- glm(formula, arguments$family, frame)
  c(describe_coefficients(fit), list(
    counts = c(nobs(fit), fit$df.residual), fitted = head(fitted(fit), 20),
    deviances = c(fit$deviance, fit$null.deviance), aic = fit$aic,
    standard_errors = sqrt(diag(vcov(fit)))))
}

fit_step <- function(formula, frame, arguments) {
  # R's step stops when the number of rows changes, so it gets the rows of the first model.
  omitted <- na.action(model.frame(formula, frame))
  if (length(omitted)) frame <- frame[-omitted, , drop = FALSE]
  environment(formula) <- environment()
  fit <- step(lm(formula, frame), trace = 0)
  c(describe_coefficients(fit), list(aic = fit$anova$AIC, fitted = head(fitted(fit), 20)))
}

fit_regsubsets <- function(formula, frame, arguments) {
  result <- summary(regsubsets(formula, frame))
  list(names = I(colnames(result$which)), which = result$which * 1, rss = I(result$rss),
       bic = I(result$bic), cp = I(result$cp))
}

fit_cv_glmnet <- function(formula, frame, arguments) {
  data <- get_model_data(formula, frame)
  fit <- cv.glmnet(data$x, data$y, nfolds = arguments$fold_count, keep = TRUE)
  if (!is.null(arguments$shuffle_seed)) {
    rows <- permute_rows(data$x, arguments$shuffle_seed)
    fit <- cv.glmnet(data$x[rows, ], data$y[rows], foldid = fit$foldid[rows])
  }
  list(names = I(rownames(coef(fit))), coef = as.vector(coef(fit, s = "lambda.min")),
       lambda = fit$lambda, cvm = fit$cvm, cvsd = fit$cvsd,
       selected_lambdas = c(fit$lambda.min, fit$lambda.1se))
}

fit_components <- function(fit_function) function(formula, frame, arguments) {
  fit <- fit_function(formula, arguments$ncomp, data = frame, validation = "CV",
                      segments = arguments$fold_count)
  list(names = I(rownames(coef(fit))), coef = matrix(fit$coefficients, ncol = fit$ncomp),
       explvar = I(explvar(fit)), press = I(as.vector(fit$validation$PRESS)))
}
fit_pcr <- fit_components(pcr)
fit_plsr <- fit_components(plsr)

# Orthonormal polynomials by Arnoldi iteration, which is stable for any number of levels.
contr_stable_poly <- function(n, ...) {
  contrasts <- contr.poly(n)
  scores <- seq_len(nrow(contrasts)) - (nrow(contrasts) + 1) / 2
  basis <- matrix(1 / sqrt(length(scores)), length(scores))
  for (degree in seq_len(ncol(contrasts))) {
    column <- scores * basis[, degree]
    for (pass in 1:2) column <- column - basis %*% crossprod(basis, column)
    basis <- cbind(basis, column / sqrt(sum(column^2)))
  }
  contrasts[] <- basis[, -1]
  contrasts
}

# Fit `model` to the frame in `path`. The other arguments serve the rules in rules.py:
# `stable_poly` codes ordered factors by contr_stable_poly, `shuffle_seed` permutes the rows of
# glm and cv_glmnet (each keeps its fold), and `zero_column` adds a predictor of zeros.
run_model <- function(path, model, stable_poly = FALSE, shuffle_seed = NULL, zero_column = FALSE) {
  previous_options <- set_contrasts(stable_poly)
  on.exit(options(previous_options))
  frame <- readRDS(path)
  arguments <- choose_arguments(frame, model)
  formula <- as.formula(arguments$formula)
  if (zero_column) {
    formula <- update(formula(terms(formula, data = frame)), . ~ . + zero_column)
    frame$zero_column <- 0
  }
  arguments$shuffle_seed <- shuffle_seed
  set.seed(1)
  capture.output(result <- tryCatch(
    list(fields = get(paste0("fit_", model))(formula, frame, arguments)),
    error = function(error) list(error = conditionMessage(error))))
  c(list(arguments = arguments), result)
}

set_contrasts <- function(stable_poly) {
  options(contrasts = c("contr.treatment", if (stable_poly) "contr_stable_poly" else "contr.poly"))
}

# Write the response, pls's segment of each row and the predictors to `output_path` as columns of
# doubles. Return the names of the predictors.
write_model_data <- function(path, model, output_path, stable_poly = FALSE) {
  previous_options <- set_contrasts(stable_poly)
  on.exit(options(previous_options))
  frame <- readRDS(path)
  data <- get_model_data(choose_arguments(frame, model)$formula, frame)
  set.seed(1)
  segments <- cvsegments(nrow(data$x), min(FOLD_COUNT, nrow(data$x)))
  folds <- rep(seq_along(segments), lengths(segments))[order(unlist(segments))]
  y <- if (is.character(data$y)) as.factor(data$y) else data$y
  writeBin(as.double(cbind(y, folds, data$x)), output_path)
  I(as.character(colnames(data$x)))
}
