"""The pages for recording a take and for browsing stored takes."""
