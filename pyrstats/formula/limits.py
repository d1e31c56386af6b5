"""Size limits above which a formula is rejected. docs/formulas.md lists them."""

MAX_LENGTH = 2_000_000
MAX_NESTING = 100
MAX_TERMS = 250_000
# Pairs of terms crossed during the expansion of one formula, weighted by term length.
MAX_EXPANSION_WORK = 600_000
MAX_LABEL_CHARACTERS = 100_000_000
MAX_COLUMNS = 2_000_000
# The byte limit applies only above UNLIMITED_COLUMNS: a narrow matrix is no larger than its data.
MAX_MATRIX_BYTES = 16 * 2**30
UNLIMITED_COLUMNS = 1_000
# The length of a sequence such as 1:n, and the level count of interaction().
MAX_SEQUENCE = 1_000_000
MAX_DEGREE = 100
MAX_KNOTS = 2_000
