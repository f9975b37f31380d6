"""The formulas, as pure functions of counts."""
