function love.conf(settings)
	settings.window.width = 128
	settings.window.height = 96
	settings.window.vsync = 0
	settings.modules.audio = false
end
