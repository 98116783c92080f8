"""One router a feature. `app.api.factory` lists them."""
