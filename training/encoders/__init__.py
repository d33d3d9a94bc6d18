"""Choose, fetch and prepare a sentence encoder, and keep its embeddings between trainings."""
