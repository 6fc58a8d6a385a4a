libcore_a_SOURCES += \
	recorder/flight/control_client.c \
	recorder/flight/control_client.h \
	recorder/flight/control_protocol.h \
	recorder/flight/control_server.c \
	recorder/flight/control_server.h \
	recorder/flight/flight.c \
	recorder/flight/flight.h \
	recorder/flight/page_ring.c \
	recorder/flight/page_ring.h \
	recorder/flight/snapshot.c \
	recorder/flight/snapshot.h \
	recorder/flight/snapshot_queue.c \
	recorder/flight/snapshot_queue.h
