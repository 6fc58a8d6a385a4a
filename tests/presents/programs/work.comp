#version 450
/* Its time follows `rounds`, and with LARGE it is slow to compile. */
layout(local_size_x = 64) in;
layout(push_constant) uniform Push { uint rounds; };
layout(binding = 0) buffer Picture { uint pixels[]; };

#define STEP x = (x ^ x >> 7) * 2654435761u + i; if (x % 5u == 0u) x += pixels[x % 4096u + 4096u];
#define TEN(a) a a a a a a a a a a

void main()
{
	uint x = pixels[gl_GlobalInvocationID.x] + gl_GlobalInvocationID.x;

	for (uint i = 0; i < rounds; i++) {
#ifdef LARGE
		TEN(TEN(STEP STEP STEP STEP))
#else
		STEP
#endif
	}
	pixels[gl_GlobalInvocationID.x] = x;
}
