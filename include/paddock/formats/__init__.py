"""Read and write files as people save them: text, documents, and tables of rows."""
