"""The browser view. Pages are rendered here, and `static/page.js` only refreshes them."""
