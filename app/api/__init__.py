"""HTTP: thin routes over the service, and the checks that come before them."""
