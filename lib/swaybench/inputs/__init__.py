"""What people type and save: study files and sheets."""
