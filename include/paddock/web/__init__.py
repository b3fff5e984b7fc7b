"""The API and the pages, as one FastAPI app. Whoever hosts it says who the caller is."""
