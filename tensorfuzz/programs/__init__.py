"""Programs of many ops: drawing them, what they should give, and shrinking their failures."""
