"""All that a user can do. Each action is written once, with its permission and its checks.

An action is a function whose first argument, `me`, is the `Actor`. `interface.Actions` has them all as
methods, for the command line, the API and the pages.
"""
