/* A Tags step in Launch Instance. The tags reach Nova in a scheduler hint. */
(function () {
  'use strict';

  var WORKFLOW = 'horizon.dashboard.project.workflow.launch-instance.workflow';
  var NOVA = 'horizon.app.core.openstack-service-api.nova';
  // Why the last launch failed, which Horizon's own service does not hand on.
  var failure = null;

  angular
    .module('horizon.dashboard.project.ec2-tags', [])
    .config(config)
    .controller('LaunchInstanceEc2TagsController', Controller);

  config.$inject = ['$injector', '$provide', '$httpProvider'];

  function config($injector, $provide, $httpProvider) {
    if ($injector.has(WORKFLOW + 'Provider')) {
      $provide.decorator(WORKFLOW, ['$delegate', '$window', addStep]);
      $provide.decorator(NOVA, ['$delegate', '$q', reportRefusals]);
      $httpProvider.interceptors.push(['$q', noteFailures]);
    }
  }

  function addStep(workflow, $window) {
    workflow.append({
      id: 'ec2-tags',
      title: gettext('Tags'),
      templateUrl: $window.STATIC_URL + 'ec2_tags/launch.html',
      formName: 'launchInstanceEc2TagsForm'
    });
    return workflow;
  }

  function noteFailures($q) {
    return {
      responseError: function (response) {
        var request = response.config || {};
        if (request.method === 'POST' && /api\/nova\/servers\/$/.test(request.url)) {
          failure = response;
        }
        return $q.reject(response);
      }
    };
  }

  /* A rejection keeps the wizard open, and shows the cause above all that was typed. */
  function reportRefusals(nova, $q) {
    var createServer = nova.createServer;
    nova.createServer = function (server) {
      failure = null;
      return createServer(server).then(function (result) {
        var hasTags = (server.scheduler_hints || {}).ec2_tags;
        return failure && (hasTags || /\btag/i.test(failure.data)) ? $q.reject(failure) : result;
      });
    };
    return nova;
  }

  Controller.$inject = [
    '$scope',
    '$window',
    'horizon.framework.util.http.service',
    'horizon.framework.widgets.wizard.events'
  ];

  function Controller($scope, $window, http, wizardEvents) {
    var ctrl = this;
    ctrl.completions = $window.WEBROOT + 'project/ec2_tags/completions/';
    ctrl.rows = null;

    http.get('/project/ec2_tags/launch/').then(function (response) {
      ctrl.rows = response.data.required.concat({});
    }, function (response) {
      ctrl.problem = response.data && response.data.problem || gettext('Tags are not available.');
    });

    $scope.$watch(function repeatedKey() {
      return filledRows().map(function (row) { return row.key; }).find(function (key, index, keys) {
        return keys.indexOf(key) !== index;
      });
    }, function (key) {
      ctrl.repeatedKey = key;
      $scope.launchInstanceEc2TagsForm.$setValidity('distinct', !key);
    });

    $scope.$on(wizardEvents.BEFORE_SUBMIT, function () {
      var hints = $scope.model.newInstanceSpec.scheduler_hints;
      var tags = filledRows().map(function (row) { return [row.key, row.value || '']; });
      delete hints.ec2_tags;
      if (tags.length) {
        hints.ec2_tags = JSON.stringify(Object.fromEntries(tags));
      }
    });

    /* A required key that is left empty gets its default, or is refused by name. */
    function filledRows() {
      return (ctrl.rows || []).filter(function (row) {
        return row.policy ? row.value : row.key;
      });
    }
  }
})();
