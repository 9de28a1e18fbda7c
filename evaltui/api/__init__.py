"""What `import evaltui` gives."""
