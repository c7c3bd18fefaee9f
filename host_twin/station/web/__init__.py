"""The station over HTTP: `app` puts it together, and every request passes `guard` first."""
