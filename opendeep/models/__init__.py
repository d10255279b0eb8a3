"""Language models: litellm, llama.cpp and smolagents behind one interface."""
