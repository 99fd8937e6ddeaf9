"""QAOA on batches of Hamiltonians. It knows nothing of trees, and alone imports Qiskit."""
