"""Each paper's whole study, composed from the models, the engine and the report's parts."""
