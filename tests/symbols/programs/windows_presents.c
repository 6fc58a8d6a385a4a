/* A Windows program without markers that presents 30 times: by OpenGL, or with an argument by
 * Vulkan. */
#include <windows.h>

#include <GL/gl.h>
#define VK_USE_PLATFORM_WIN32_KHR
#include <vulkan/vulkan.h>

#define PRESENTS 30
#define SIZE 128
#define VULKAN(name) \
	((PFN_##name)(void (*)(void))GetProcAddress(LoadLibraryA("vulkan-1.dll"), #name))

static void present_by_opengl(HWND window)
{
	const PIXELFORMATDESCRIPTOR format = { .nSize = sizeof(format),
					       .nVersion = 1,
					       .dwFlags = PFD_DRAW_TO_WINDOW | PFD_SUPPORT_OPENGL |
							  PFD_DOUBLEBUFFER,
					       .cColorBits = 24 };
	HDC context = GetDC(window);

	SetPixelFormat(context, ChoosePixelFormat(context, &format), &format);
	wglMakeCurrent(context, wglCreateContext(context));
	for (int i = 0; i < PRESENTS; i++) {
		glClear(GL_COLOR_BUFFER_BIT);
		SwapBuffers(context);
		Sleep(10);
	}
}

static VkDevice create_device(VkInstance instance)
{
	const char *const extension = VK_KHR_SWAPCHAIN_EXTENSION_NAME;
	const VkDeviceQueueCreateInfo queue = { VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
						.queueCount = 1,
						.pQueuePriorities = &(float){ 1 } };
	const VkDeviceCreateInfo info = { VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
					  .queueCreateInfoCount = 1, .pQueueCreateInfos = &queue,
					  .enabledExtensionCount = 1,
					  .ppEnabledExtensionNames = &extension };
	VkPhysicalDevice gpu;
	VkDevice device;

	VULKAN(vkEnumeratePhysicalDevices)(instance, &(uint32_t){ 1 }, &gpu);
	VULKAN(vkCreateDevice)(gpu, &info, NULL, &device);
	return device;
}

static void present_by_vulkan(HWND window)
{
	const char *const extensions[] = { VK_KHR_SURFACE_EXTENSION_NAME,
					   VK_KHR_WIN32_SURFACE_EXTENSION_NAME };
	const VkInstanceCreateInfo instance_info = { VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
						     .enabledExtensionCount = 2,
						     .ppEnabledExtensionNames = extensions };
	const VkWin32SurfaceCreateInfoKHR surface_info = {
		VK_STRUCTURE_TYPE_WIN32_SURFACE_CREATE_INFO_KHR, .hwnd = window
	};
	const VkFenceCreateInfo fence_info = { .sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO };
	VkSwapchainCreateInfoKHR chain_info = { VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
						.minImageCount = 3,
						.imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
						.imageExtent = { SIZE, SIZE },
						.imageArrayLayers = 1,
						.imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
						.preTransform =
							VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
						.compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
						.presentMode = VK_PRESENT_MODE_FIFO_KHR };
	VkInstance instance;
	VkSwapchainKHR chain;
	VkDevice device;
	VkQueue queue;
	VkFence fence;
	uint32_t image;

	VULKAN(vkCreateInstance)(&instance_info, NULL, &instance);
	VULKAN(vkCreateWin32SurfaceKHR)(instance, &surface_info, NULL, &chain_info.surface);
	device = create_device(instance);
	VULKAN(vkGetDeviceQueue)(device, 0, 0, &queue);
	VULKAN(vkCreateSwapchainKHR)(device, &chain_info, NULL, &chain);
	VULKAN(vkCreateFence)(device, &fence_info, NULL, &fence);
	for (int i = 0; i < PRESENTS; i++) {
		const VkPresentInfoKHR present = { VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
						   .swapchainCount = 1, .pSwapchains = &chain,
						   .pImageIndices = &image };

		VULKAN(vkAcquireNextImageKHR)
		(device, chain, UINT64_MAX, VK_NULL_HANDLE, fence, &image);
		VULKAN(vkWaitForFences)(device, 1, &fence, VK_TRUE, UINT64_MAX);
		VULKAN(vkResetFences)(device, 1, &fence);
		VULKAN(vkQueuePresentKHR)(queue, &present);
		Sleep(10);
	}
}

int main(int argc, char **argv)
{
	HWND window = CreateWindowA("STATIC", argv[0], WS_POPUP | WS_VISIBLE, 0, 0, SIZE, SIZE,
				    NULL, NULL, NULL, NULL);

	(argc > 1 ? present_by_vulkan : present_by_opengl)(window);
	return 0;
}
