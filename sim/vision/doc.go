// Package vision simulates visual perceptual learning in a convolutional
// network with a readout from every layer, after Volk, Pack and Bakhtiari,
// "Easing into learning: How and why a sequential curriculum improves visual
// learning generalization".
//
// On each trial the network sees a reference Gabor patch and a target that is
// rotated a few degrees either way. It answers
//
//	p(clockwise) = sigmoid(w · (f(target) − f(reference)))
//
// where f joins the activity of all tapped layers. [Backbone] gives the
// network, [Curriculum] the angles, and [Train] a [Learner], which has been
// tested on patches that it has not seen. [Study] trains one for each of many
// seeds. Angles are in degrees, and positive is clockwise.
//
// The same seed gives the same numbers on one machine, whatever the number of cores.
package vision
