-- A 60 Hz loop with a hitch in every 20th frame.
local world, truths = {}, {}
local frame, deadline = 0, 0
local picture, level, shader

local hitches = {
	{ "cpu|blocked ^shader-compile$", function()
		shader = love.graphics.newShader(([[
			vec4 effect(vec4 color, Image image, vec2 place, vec2 pixel) {
				vec3 c = vec3(pixel / 99.0, %d.0);
				for (int i = 0; i < 6; i++) c = cos(c.zxy * 1.7 + sin(c));
				return vec4(c, 1.0);
			}]]):format(frame))
	end },
	{ "cpu ^decoding$", function() love.image.newImageData(picture):release() end },
	{ "cpu ^garbage-collection$", function() collectgarbage() end },
	{ "cpu ^decoding$", function() love.data.decompress("data", level):release() end },
	{ "sleep sleep|SDL_Delay", function() love.timer.sleep(0.06) end },
}

function love.load()
	local pixels, numbers = love.image.newImageData(1600, 1600), {}

	pixels:mapPixel(function(x, y) return x * y % 251 / 251, x % 97 / 97, y % 89 / 89, 1 end)
	picture = pixels:encode("png")
	for i = 1, 2000000 do
		world[i] = { i }
		numbers[i] = i * 7919 % 100003
	end
	level = love.data.compress("data", "zlib", table.concat(numbers, ","), 1)
	collectgarbage()
	collectgarbage("stop")
end

function love.update()
	frame = frame + 1
	if frame % 20 == 0 and frame <= 400 then
		local hitch = hitches[frame / 20 % #hitches + 1]

		hitch[2]()
		truths[#truths + 1] = ("truth %d %s"):format(frame - 2, hitch[1])
	elseif frame == 420 then
		print(table.concat(truths, "\n"), "\n" .. #world .. " objects")
		love.event.quit()
	end
	deadline = math.max(deadline + 1 / 60, love.timer.getTime())
	love.timer.sleep(deadline - love.timer.getTime())
end

function love.draw()
	love.graphics.setShader(shader)
	love.graphics.rectangle("fill", 0, 0, 16, 16)
end
