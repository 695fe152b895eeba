"""Work that the server itself runs: calls to outside servers, and the experiment queue. Imported on first use."""
