"""What a plugin implements and is given, finding plugins, and the guard around their code."""
