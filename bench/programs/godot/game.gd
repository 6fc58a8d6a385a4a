# A hitch in every 20th frame. Debian's Godot is stripped, so its own code has only a module's name.
extends Node2D

const SHADER = """shader_type canvas_item;
void fragment() {
	vec3 c = vec3(UV, %d.0);
	for (int i = 0; i < 6; i++) c = cos(c.zxy * 1.7 + sin(c));
	COLOR = vec4(c, 1.0);
}"""

var frame = 0
var truths = PoolStringArray()
var tile = ColorRect.new()
var picture: PoolByteArray
var level: PoolByteArray
var level_size: int


func _ready():
	var numbers = PoolStringArray()
	var image = Image.new()
	for i in range(100000):
		numbers.append(str(i * 7919 % 100003))
	var text = numbers.join(",").repeat(24).to_ascii()
	level_size = text.size()
	level = text.compress(File.COMPRESSION_DEFLATE)
	image.create_from_data(1600, 1600, false, Image.FORMAT_RGBA8, text.subarray(0, 1600 * 1600 * 4 - 1))
	picture = image.save_png_to_buffer()
	tile.rect_size = Vector2(16, 16)
	add_child(tile)


func hitch(kind: int) -> String:
	if kind == 0:
		tile.material = ShaderMaterial.new()
		tile.material.shader = Shader.new()
		tile.material.shader.code = SHADER % frame
		return "cpu|blocked ^shader-compile$"
	if kind == 1:
		var total = 0
		for i in range(600000):
			total += i % 7
		return "cpu ^godot3\\+0x"
	if kind == 2:
		Image.new().load_png_from_buffer(picture)
		return "cpu ^decoding$"
	if kind == 3:
		level.decompress(level_size, File.COMPRESSION_DEFLATE)
		return "cpu ^decoding$"
	OS.delay_msec(60)
	return "sleep sleep"


func _process(_delta):
	frame += 1
	if frame % 20 == 0 and frame <= 400:
		truths.append("truth %d %s" % [frame - 1, hitch(frame / 20 % 5)])
	elif frame == 420:
		print(truths.join("\n"))
		get_tree().quit()
