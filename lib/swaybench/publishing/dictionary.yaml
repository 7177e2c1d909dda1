files: {}
columns: {}
