"""Any namespace that follows the Array API standard."""
