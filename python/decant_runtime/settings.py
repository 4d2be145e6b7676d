"""What holds for the whole project. `decant convert` writes this from `decant.toml`."""

TIME_ZONE = "UTC"
