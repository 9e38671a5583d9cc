"""KataGo's network files, model versions 8 to 17."""
