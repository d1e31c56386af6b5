# The server for live_r.py: one JSON request per line in, one reply file per request out.
source("fixtures/common.R")
options(warn = -1)
pdf(NULL)

decode <- function(item) {
  read_numbers <- function() readBin(item$file, "double", file.size(item$file) / 8)
  as_strings <- function(x) vapply(x, function(s) if (is.null(s)) NA_character_ else s, "")
  value <- switch(item$type,
    null = return(NULL),
    double = { v <- read_numbers(); v[is.nan(v)] <- NA; v },
    integer = as.integer(read_numbers()),
    logical = as.logical(read_numbers()),
    character = as_strings(item$values),
    factor = factor(as_strings(item$values), as_strings(item$levels), ordered = item$ordered),
    list = lapply(item$items, decode),
    frame = data.frame(lapply(item$items, decode), check.names = FALSE),
    sparse = Matrix::sparseMatrix(i = decode(item$i), p = decode(item$p), x = decode(item$x),
                                  dims = unlist(item$shape), index1 = FALSE))
  if (!is.null(item$dim)) dim(value) <- unlist(item$dim)
  if (!is.null(item$rows)) rownames(value) <- as_strings(item$rows)
  value
}

# The minimum time of several runs, each after the same seed. The value is left in `result`.
measure_minimum_time <- function(code, budget) {
  run <- function() {
    set.seed(1)
    start <- Sys.time()
    assign("result", eval(code, workspace), workspace)
    as.numeric(Sys.time() - start, units = "secs")
  }
  invisible(gc())
  times <- run()
  # A first run can pay for growing R's heap, so all but the longest jobs run again.
  if (times < 10) times <- c(times, run())
  while (sum(times[-1]) < budget && times[1] < 10 && length(times) < 200) times <- c(times, run())
  min(times)
}

serve <- function(request) {
  if (request$action == "inputs") {
    workspace <<- list2env(lapply(request$inputs, decode), parent = globalenv())
    return(NULL)
  }
  code <- parse(text = request$code)
  if (request$action == "time") return(measure_minimum_time(code, request$budget))
  eval(code, workspace)
}

workspace <- new.env()
requests <- file("stdin", "r")
while (length(line <- readLines(requests, 1))) local({
  request <- jsonlite::parse_json(line)
  reply <- tryCatch(to_json(list(value = suppressMessages(serve(request)))),
                    error = function(e) to_json(list(error = conditionMessage(e))))
  writeLines(reply, request$reply, useBytes = TRUE)
  cat("\n<replied>\n")
  flush(stdout())
})
