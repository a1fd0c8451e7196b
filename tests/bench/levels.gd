extends RefCounted
## The levels that are measured, each saved as a scene file and kept loaded.

const THING: GDScript = preload("res://thing.gd")
const ENEMY: GDScript = preload("res://enemy.gd")
const BULLET: GDScript = preload("res://bullet.gd")
const HOLDER: GDScript = preload("res://holder.gd")
const TEXTURE: String = "res://addons/checkpoints/torch/torch_pixel.svg"

static var _enemy: PackedScene
static var _files: int = 0


## `count` nodes with a transform, visibility and two script variables, under `Things`.
static func things(count: int, tracked: bool, checkpoints: int = 2) -> PackedScene:
	var root: Node2D = _level(checkpoints)
	var folder: Node = _add(root, Node2D.new(), "Things")
	if tracked:
		var tracker: CheckpointTracker = _add(root, CheckpointTracker.new(), "Tracker")
		tracker.target = ^"../Things"
		tracker.scope = CheckpointTracker.SCOPE_CHILDREN
		tracker.properties = ["hp", "charge"]
	for index: int in count:
		_add(folder, THING.new(), "Thing%d" % index).position = Vector2(index, 100)
	return _save(root)


## `count` pickups under `Things`, of which the first hundredth lie in a row at y = 300.
static func pickups(count: int) -> PackedScene:
	var root: Node2D = _level(2)
	var folder: Node = _add(root, Node2D.new(), "Things")
	var circle: CircleShape2D = CircleShape2D.new()
	for index: int in count:
		var pickup: CheckpointPickup = _add(folder, CheckpointPickup.new(), "Coin%d" % index)
		pickup.position = Vector2(index % 300 * 40, 1000 + index / 300 * 40)
		if index < count / 100:
			pickup.position = Vector2(index * 40, 300)
		_add(pickup, CollisionShape2D.new(), "Shape").shape = circle
	return _save(root)


## `count` enemies of seven nodes each under `Things`. With `settings`, everything is tracked.
static func enemies(settings: Dictionary, count: int = 1000) -> PackedScene:
	if _enemy == null:
		_enemy = _make_enemy()
	var root: Node2D = _level(2)
	var folder: Node = _add(root, Node2D.new(), "Things")
	if settings:
		var tracker: CheckpointTracker = _add(root, CheckpointTracker.new(), "Tracker")
		tracker.target = ^"../Things"
		for property: String in settings:
			tracker.set(property, settings[property])
	for index: int in count:
		var enemy: Node2D = _add(folder, _enemy.instantiate(), "Enemy%d" % index)
		enemy.position = Vector2(index % 100 * 50, 500 + index / 100 * 50)
	return _save(root)


## `count` nodes with a variable `item`, under `Things`.
static func holders(count: int) -> PackedScene:
	var root: Node2D = _level(2)
	var folder: Node = _add(root, Node2D.new(), "Things")
	_add(folder, CheckpointTracker.new(), "Tracker").scope = CheckpointTracker.SCOPE_EVERYTHING
	for index: int in count:
		_add(folder, HOLDER.new(), "Holder%d" % index)
	return _save(root)


## One sprite that moves.
static func bullet() -> PackedScene:
	var sprite: Sprite2D = BULLET.new()
	sprite.name = "Bullet"
	sprite.texture = load(TEXTURE)
	return _save(sprite)


## A tracked layer of 100,000 painted tiles, named `Tiles`.
static func tiles() -> PackedScene:
	var root: Node2D = _level(2)
	var layer: TileMapLayer = _add_tiles(root, 100000)
	_add(layer, CheckpointTracker.new(), "Tracker").scope = CheckpointTracker.SCOPE_EVERYTHING
	return _save(root)


## 50 enemies under `Things`, 100 pickups under `Coins`, and 5,000 tiles: about 560 nodes.
static func ordinary(tracked: bool) -> PackedScene:
	if _enemy == null:
		_enemy = _make_enemy()
	var root: Node2D = _level(2)
	_add_tiles(root, 5000)
	var folder: Node = _add(root, Node2D.new(), "Things")
	for index: int in 50:
		_add(folder, _enemy.instantiate(), "Enemy%d" % index).position = Vector2(index * 50, 500)

	var pickup: CheckpointPickup = CheckpointPickup.new()
	pickup.name = "Coin"
	_add(pickup, CollisionShape2D.new(), "Shape").shape = CircleShape2D.new()
	var coin: PackedScene = _save(pickup)
	var coins: Node = _add(root, Node2D.new(), "Coins")
	for index: int in 100:
		_add(coins, coin.instantiate(), "Coin%d" % index).position = Vector2(index * 40, 300)

	if tracked:
		_add(root, CheckpointTracker.new(), "Tracker").scope = CheckpointTracker.SCOPE_EVERYTHING
		root.get_node("Manager").persistence = CheckpointManager.PERSISTENCE_PERSISTED
	return _save(root)


## 200 areas of the class `kind` among 2,000 static bodies.
static func crowded(kind: StringName) -> PackedScene:
	var root: Node2D = _level(0)
	var box: RectangleShape2D = RectangleShape2D.new()
	for index: int in 2200:
		var is_area: bool = index % 11 == 0
		var node: Node2D = ClassDB.instantiate(kind if is_area else &"StaticBody2D")
		_add(root, node, "Node%d" % index).position = Vector2(index * 20, 0 if is_area else 30)
		_add(node, CollisionShape2D.new(), "Shape").shape = box
	return _save(root)


static func _add_tiles(root: Node, count: int) -> TileMapLayer:
	var layer: TileMapLayer = _add(root, TileMapLayer.new(), "Tiles")
	var source: TileSetAtlasSource = TileSetAtlasSource.new()
	source.texture = ImageTexture.create_from_image(Image.create(16, 16, false, Image.FORMAT_L8))
	source.create_tile(Vector2i.ZERO)
	layer.tile_set = TileSet.new()
	layer.tile_set.add_source(source, 0)
	for index: int in count:
		layer.set_cell(Vector2i(index % 400, 50 + index / 400), 0, Vector2i.ZERO)
	return layer


static func _make_enemy() -> PackedScene:
	var enemy: CharacterBody2D = ENEMY.new()
	enemy.name = "Enemy"
	var circle: CircleShape2D = CircleShape2D.new()
	_add(enemy, CollisionShape2D.new(), "Shape").shape = circle
	_add(enemy, Sprite2D.new(), "Sprite").texture = load(TEXTURE)
	var hitbox: Area2D = _add(enemy, Area2D.new(), "Hitbox")
	hitbox.collision_mask = 0
	_add(hitbox, CollisionShape2D.new(), "Shape").shape = circle
	_add(enemy, Timer.new(), "Timer")
	_add(enemy, AnimationPlayer.new(), "Animation")
	return _save(enemy)


static func _level(checkpoints: int) -> Node2D:
	var root: Node2D = Node2D.new()
	root.name = "Level"
	var circle: CircleShape2D = CircleShape2D.new()
	_add(_add(root, CharacterBody2D.new(), "Player"), CollisionShape2D.new(), "Shape").shape = circle
	var manager: CheckpointManager = _add(root, CheckpointManager.new(), "Manager")
	manager.ordering = CheckpointManager.ORDERING_LAST_TOUCHED
	manager.respawn_delay = 0.05
	for index: int in checkpoints:
		var checkpoint: Checkpoint = _add(root, Checkpoint.new(), "Torch%d" % index)
		checkpoint.position = Vector2(100 + index * 100, 0)
		_add(checkpoint, CollisionShape2D.new(), "Shape").shape = circle
	return root


static func _add(parent: Node, node: Node, name: String) -> Node:
	node.name = name
	parent.add_child(node)
	node.owner = parent.owner if parent.owner else parent
	return node


static func _save(root: Node) -> PackedScene:
	_files += 1
	var path: String = "user://level_%d.scn" % _files
	var scene: PackedScene = PackedScene.new()
	scene.pack(root)
	root.free()
	ResourceSaver.save(scene, path)
	return load(path)
