extends SceneTree
## Loads every script of a project. Godot prints an error for each that does not compile.


func _initialize() -> void:
	_load_all("res://")
	quit()


func _load_all(folder: String) -> void:
	for file: String in DirAccess.get_files_at(folder):
		if file.get_extension() == "gd":
			load(folder.path_join(file))
	for inner: String in DirAccess.get_directories_at(folder):
		_load_all(folder.path_join(inner))
