"""A property-based fuzzer for tensor ops."""
