"""The bundled boards, one module for each."""
