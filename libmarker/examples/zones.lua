-- Marks a loop through libtracemark.so, in LuaJIT. Try: sudo tracemark record -- luajit zones.lua
local ffi = require("ffi")
local tm = ffi.load("tracemark")

ffi.cdef([[
int tracemark_is_active(void);
void tracemark_zone_begin(const char *name, const char *file, int line);
void tracemark_zone_end(void);
void tracemark_frame(void);
void tracemark_message(const char *text);
void tracemark_counter(const char *name, double value);
]])

local function finish(ok, ...)
	tm.tracemark_zone_end()
	if not ok then error(..., 0) end
	return ...
end

-- Calls body(...) in a zone, which also ends if the body raises an error.
local function zone(name, body, ...)
	if tm.tracemark_is_active() == 0 then return body(...) end
	local caller = debug.getinfo(2, "Sl")
	tm.tracemark_zone_begin(name, caller.source:match("^@(.*)"), caller.currentline)
	return finish(pcall(body, ...))
end

local function simulate(steps)
	local sum = 0
	for i = 1, steps do sum = sum + math.sqrt(i) end
	return sum
end

tm.tracemark_message("level loaded")
for frame = 0, 9 do
	tm.tracemark_frame()
	zone("update", function()
		zone("physics", simulate, 500000)
		tm.tracemark_counter("speed", frame / 2)
	end)
end
