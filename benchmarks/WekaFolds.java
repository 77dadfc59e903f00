import java.io.BufferedReader;
import java.io.FileReader;
import weka.attributeSelection.InfoGainAttributeEval;
import weka.attributeSelection.Ranker;
import weka.classifiers.lazy.IBk;
import weka.classifiers.meta.AttributeSelectedClassifier;
import weka.core.Instances;
import weka.core.Utils;

/**
 * Weka's `info-gain threshold:t=0 knn:k=3` on given folds: one argument for each sample, its fold from 1 to 10.
 * Prints the seconds that a pass takes, once the data is read and the JVM is warm, and then each sample's call.
 */
public class WekaFolds {
    public static void main(String[] arguments) throws Exception {
        Instances data = new Instances(new BufferedReader(new FileReader(arguments[0])));
        data.setClassIndex(data.numAttributes() - 1);
        String[] calls = new String[data.numInstances()];
        double seconds = 0;
        for (int pass = 0; pass < 2 && seconds < 30; pass++) {
            long start = System.nanoTime();
            for (int fold = 1; fold <= 10; fold++) {
                Instances training = new Instances(data, 0);
                for (int row = 0; row < calls.length; row++) {
                    if (Integer.parseInt(arguments[row + 1]) != fold) training.add(data.instance(row));
                }
                AttributeSelectedClassifier classifier = classifier();
                classifier.buildClassifier(training);
                for (int row = 0; row < calls.length; row++) {
                    if (Integer.parseInt(arguments[row + 1]) == fold) {
                        calls[row] = data.classAttribute().value((int) classifier.classifyInstance(data.instance(row)));
                    }
                }
            }
            seconds = (System.nanoTime() - start) / 1e9;
        }
        System.out.println(seconds + "\n" + String.join("\n", calls));
    }

    static AttributeSelectedClassifier classifier() throws Exception {
        Ranker ranker = new Ranker();
        ranker.setThreshold(0);
        IBk knn = new IBk();
        knn.setOptions(Utils.splitOptions("-K 3 -A \"weka.core.neighboursearch.LinearNNSearch -A \\\"weka.core.EuclideanDistance -D\\\"\""));
        AttributeSelectedClassifier classifier = new AttributeSelectedClassifier();
        classifier.setEvaluator(new InfoGainAttributeEval());
        classifier.setSearch(ranker);
        classifier.setClassifier(knn);
        return classifier;
    }
}
