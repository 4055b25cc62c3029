import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.eventtime.WatermarkStrategy;
import org.apache.flink.api.common.serialization.SimpleStringEncoder;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.connector.file.sink.FileSink;
import org.apache.flink.connector.file.src.FileSource;
import org.apache.flink.connector.file.src.reader.TextLineInputFormat;
import org.apache.flink.core.fs.Path;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.filesystem.bucketassigners.BasePathBucketAssigner;
import org.apache.flink.util.Collector;

/** Counts words with Flink. Arguments: the URLs of the input and of the output. */
public class FlinkCount {
  public static void main(String[] arguments) throws Exception {
    FileSource<String> lines =
        FileSource.forRecordStreamFormat(new TextLineInputFormat(), new Path(arguments[0])).build();
    FileSink<String> counts =
        FileSink.forRowFormat(new Path(arguments[1]), new SimpleStringEncoder<String>())
            .withBucketAssigner(new BasePathBucketAssigner<>())
            .build();
    StreamExecutionEnvironment flink = StreamExecutionEnvironment.getExecutionEnvironment();
    flink.setRuntimeMode(RuntimeExecutionMode.BATCH);
    flink
        .fromSource(lines, WatermarkStrategy.noWatermarks(), "lines")
        .flatMap(FlinkCount::split, Types.TUPLE(Types.STRING, Types.INT))
        .keyBy(pair -> pair.f0)
        .sum(1)
        .map(pair -> pair.f0 + "\t" + pair.f1)
        .sinkTo(counts);
    flink.execute("count");
  }

  private static void split(String line, Collector<Tuple2<String, Integer>> words) {
    for (String word : line.split(" ")) {
      words.collect(Tuple2.of(word, 1));
    }
  }
}
