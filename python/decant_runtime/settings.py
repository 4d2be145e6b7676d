"""What holds for the whole project. `decant convert` writes this from `decant.toml`."""

TIME_ZONE = "UTC"

# Whether every lookup's reference rows are sent to all workers, whatever Spark makes of their size.
BROADCAST_LOOKUPS = False

# Whether a write adds the columns that its Delta table lacks, rather than failing.
SCHEMA_EVOLUTION = False
