/* String events and TraceLogging. */
#include "tests/parser/etl/etl.h"

static void write_string(struct etlgen *gen, uint64_t time, struct etlgen_bytes text)
{
	etlgen_at(gen, time, 0, 100, 101);
	etlgen_write(gen, (struct etlgen_record){ .header = HEADER_EVENT,
						  .guid = SOME_GUID,
						  .is_string = true,
						  .payload = text });
}

TEST(string_events_and_steamvr_go_through_the_dialects)
{
	struct etlgen *gen = create_etl(0);

	write_string(gen, 10, etlgen_pack(gen, "w=löad (begin_ctx=5)"));
	write_string(gen, 20, etlgen_pack(gen, "w=(end_ctx=5)"));
	write_string(gen, 30, etlgen_pack(gen, "2=0x61|2=0xd800|2=0x62")); /* no NUL, half a pair */
	etlgen_event(gen, "8f8f13b1-60eb-4b6a-a433-de86104115ac", 0, "s=[Compositor] Before flush");
	etlgen_at(gen, 45, 1, 100, 101);
	etlgen_event(gen, "3baa334f-c49b-4a90-b796-f7642dac0656", 0, "s=[Compositor] After flush");
	etlgen_marker(gen, "long\t(lduration=-1000) [tm d]");
	etlgen_finish(gen);
	assert_rows("zones", "start_ns dur_ns name",
		    "-955|1000|long\n10|10|löad\n30|15|[Compositor] Before flush\n");
	assert_rows("messages", "text",
		    "a\xef\xbf\xbd"
		    "b\n");
	ck_assert_int_eq(json_int_at(info_of("a.etl"), "events_by_name/SteamVR:print"), 2);
	assert_lacks(output_of("tracemark export a.etl"), "\"ts\":-");
}

static void write_logged(struct etlgen *gen, struct etlgen_record record, const char *schema,
			 const char *payload)
{
	const struct etlgen_bytes packed = etlgen_pack(gen, "2=0|x=8000|%s", schema);
	uint8_t *copy = memcpy(keep(malloc(packed.size)), packed.data, packed.size);

	copy[0] = (uint8_t)packed.size;
	copy[1] = (uint8_t)(packed.size >> 8);
	record.header = HEADER_EVENT;
	record.guid = SOME_GUID;
	record.traits = (struct etlgen_bytes){ "\x09\0Engine", 9 };
	record.schema = (struct etlgen_bytes){ copy, packed.size };
	record.payload = etlgen_pack(gen, "%s", payload);
	etlgen_write(gen, record);
}

static const char *const logged[][3] = {
	{ "s=w|1=1|s=s|1=2|s=c|1=22|s=t|1=23", "w=wíde|s=narrow|2=4|x=61006200|2=2|x=6364",
	  "w=wíde s=narrow c=ab t=cd" },
	{ "s=a|1=3|s=b|1=6|s=c|1=7|s=d|1=10|s=e|1=20|s=f|1=21",
	  "1=-1|2=65535|4=-5|8=-1|4=255|8=256",
	  "a=-1 b=65535 c=-5 d=18446744073709551615 e=0xff f=0x100" },
	{ "s=a|x=8402|s=b|x=8403|s=c|x=88848100|s=d|1=13", "1=77|1=1|4=16|4=0",
	  "a=M b=true c=0x10 d=false" },
	{ "s=f|1=11|s=d|1=12", "4=0x3e800000|8=0xc004000000000000", "f=0.25 d=-2.5" },
	{ "s=g|1=15|s=u|1=19|s=b|1=14",
	  "x=67452301ab89efcd0123456789abcdef|x=010100000000000512000000|2=2|x=beef",
	  "g=" SOME_GUID " u=S-1-5-18 b=beef" },
	{ "s=t|1=17|s=u|1=18", "8=116444736010000001|2=2021|2=9|2=4|2=9|2=14|2=59|2=35|2=7",
	  "t=1970-01-01T00:00:01.0000001Z u=2021-09-09T14:59:35.007" },
	{ "s=v|1=0x44|s=c|1=0x24|2=2|s=x|1=0x6e|2=1|1=9|s=n|1=4",
	  "2=3|x=010203|x=0405|2=1|x=ab|1=6", "v=[1,2,3] c=[4,5] x=ab n=6" },
	{ "s=p|x=d802|s=k|1=2|s=q|x=9801|s=v|1=4|s=n|1=4", "2=2|s=a|1=1|s=b|1=2|1=3",
	  "p=[{k=a q={v=1}},{k=b q={v=2}}] n=3" },
	{ "s=p|x=d801|s=k|1=2|s=n|1=4", "2=0|1=3", "p=[] n=3" },
	{ "s=a|1=4|s=b|1=31|s=c|1=4", "1=1|1=2|1=3", "a=1 b=(damaged)" },
	{ "s=a|1=4|s=b|1=8", "1=1", "a=1 b=(damaged)" },
};

TEST_LOOP(tracelogging_events_get_their_fields, ARRAY_SIZE(logged))
{
	struct etlgen *gen = create_etl(0);

	etlgen_at(gen, 10, 0, 100, 101);
	write_logged(gen, (struct etlgen_record){ 0 }, format("s=Hit|%s", logged[_i][0]),
		     logged[_i][1]);
	etlgen_finish(gen);
	ck_assert_str_eq(
		columns_of(rows_where(export_table("a.etl", "events"), "event", "Engine:Hit"),
			   "fields"),
		format("%s\n", logged[_i][2]));
	assert_rows("messages", "text", format("Hit %s\n", logged[_i][2]));
}

TEST(arrays_of_empty_structs_come_to_an_end)
{
	struct etlgen *gen = create_etl(0);

	write_logged(gen, (struct etlgen_record){ 0 },
		     "s=Hit|s=a|x=b801ffff|s=b|x=b801ffff|s=c|x=b800ffff", "z=1");
	etlgen_finish(gen);
	assert_contains(output_of("tracemark export a.etl --table messages | tail -c 100"),
			"(damaged)");
}

TEST(starts_and_stops_pair_by_activity_or_else_by_name)
{
	static const struct {
		int pid, tid;
		uint8_t opcode;
		uint64_t activity;
		const char *name;
	} edges[] = {
		{ 100, 101, 1, 7, "LoadStart" }, { 200, 201, 2, 7, "LoadStop" },
		{ 100, 102, 2, 7, "Done" },	 { 100, 101, 1, 0, "DrawStart" },
		{ 100, 101, 1, 0, "DrawStart" }, { 100, 102, 2, 0, "DrawStop" },
		{ 100, 101, 2, 0, "DrawStop" },	 { 100, 101, 2, 0, "DrawStop" },
		{ 100, 101, 1, 8, "Start" },
	};
	struct etlgen *gen = create_etl(0);

	for (size_t i = 0; i < ARRAY_SIZE(edges); i++) {
		etlgen_at(gen, 10 * (i + 1), 0, edges[i].pid, edges[i].tid);
		write_logged(gen,
			     (struct etlgen_record){ .opcode = edges[i].opcode,
						     .activity = edges[i].activity },
			     format("s=%s", edges[i].name), "z=0");
	}
	etlgen_finish(gen);
	assert_rows("zones", "start_ns dur_ns name depth complete",
		    "10|20|Load|0|1\n40|40|Draw|0|1\n50|20|Draw|1|1\n90|0|Start|0|0\n");
	assert_rows("messages", "ts_ns text", "20|LoadStop\n60|DrawStop\n");
}
