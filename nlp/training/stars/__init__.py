"""Star models, put together from parts: `design` names them and `presets` lists the papers'."""
