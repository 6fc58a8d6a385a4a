import java.io.FileOutputStream;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.Inflater;

/** A 60 Hz loop with a hitch in every 20th frame. The collector's own counters tell its pauses. */
public class Game
{
	static final List<long[]> world = new ArrayList<>();
	static final byte[] level = new byte[16 << 20], packed = new byte[16 << 20];
	static double sink;

	static void simulate(int steps)
	{
		for (int i = 1; i < steps; i++)
			sink += Math.sqrt(i + sink % 7);
	}

	static void pathfind(int steps)
	{
		long state = 1;
		for (int i = 0; i < steps; i++)
			state = state * 6364136223846793005L + (state >>> 17) % (i | 1);
		sink += state & 1;
	}

	static void unpack() throws Exception
	{
		Inflater inflater = new Inflater();
		inflater.setInput(packed);
		inflater.inflate(level);
		inflater.end();
	}

	static long collectionTime()
	{
		long total = 0;
		for (var collector : ManagementFactory.getGarbageCollectorMXBeans())
			total += collector.getCollectionTime();
		return total;
	}

	static void load() throws Exception
	{
		Deflater deflater = new Deflater(1);
		for (int i = 0; i < level.length; i++)
			level[i] = (byte)((long)i * i % 100003 % 10);
		deflater.setInput(level);
		deflater.finish();
		deflater.deflate(packed);
		for (int i = 0; i < 1500000; i++)
			world.add(new long[2]);
		for (int i = 0; i < 300; i++) {
			simulate(20000);
			pathfind(20000);
		}
		unpack();
		collectionTime();
		System.gc();
	}

	/** Returns the truth about it, if the collector does not tell. */
	static String hitch(int kind) throws Exception
	{
		if (kind == 0) {
			pathfind(8000000);
			return "cpu pathfind";
		}
		if (kind == 1) {
			unpack();
			return "cpu ^decoding$";
		}
		if (kind == 2) {
			Thread worker = new Thread(() -> pathfind(8000000), "worker");
			worker.start();
			worker.join();
			return "blocked pathfind";
		}
		if (kind == 3) {
			Thread.sleep(60);
			return "sleep [Ss]leep|timedwait|park";
		}
		System.gc();
		return null;
	}

	public static void main(String[] arguments) throws Exception
	{
		FileOutputStream marker = new FileOutputStream("/sys/kernel/tracing/trace_marker");
		List<Object[]> truths = new ArrayList<>();
		load();
		long deadline = System.nanoTime();
		for (int frame = 0; frame < 420; frame++) {
			marker.write("frame\t[tm f]".getBytes());
			long collected = collectionTime();
			simulate(100000);
			String truth =
				frame % 20 == 19 && frame < 410 ? hitch(frame / 20 % 5) : null;
			if (collectionTime() - collected > 30)
				truth = "blocked|cpu ^garbage-collection$";
			if (truth != null)
				truths.add(new Object[] { frame, truth });
			deadline = Math.max(deadline + 16666667, System.nanoTime());
			Thread.sleep(Math.max(deadline - System.nanoTime(), 0) / 1000000);
		}
		for (Object[] truth : truths)
			System.out.printf("truth %s %s%n", truth);
	}
}
