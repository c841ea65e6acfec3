"""The directory for Heat's ``plugin_dirs``. Heat imports every module in it."""
