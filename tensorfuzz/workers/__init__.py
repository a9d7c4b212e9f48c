"""Running cases on a framework, in another process or in this one."""
