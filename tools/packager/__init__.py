"""Makes the npm tarballs and the wheels. It needs nothing but Python's own library, so pip works offline."""
