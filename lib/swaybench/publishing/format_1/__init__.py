"""Release 0.1's reader and rules, frozen, by which a site of format 1 is computed again.

A site does not hash its readings, so only the reader that made them can tell a forged one from one that
has since been corrected. Nothing here may change, and nothing but the checking of a site may use it.
"""
